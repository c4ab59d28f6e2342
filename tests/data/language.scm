;;; Prints each check that fails, and then "done".

(define-syntax check
  (syntax-rules ()
    ((_ expression expected)
     (let ((value expression))
       (unless (equal? value 'expected) (print 'expression " gave " value))))))

(check (list (equal? '(1 #(2 "a")) '(1 #(2 "a"))) (equal? '(1) '(2)) (equal? "a" "b")) (#t #f #f))

;; Numbers
(check (list (+) (+ 1 2 3) (- 5) (- 5 1 1) (* 2 2.5) (/ 6 3) (/ 1 2) (/ 4)) (0 6 -5 3 5.0 2 0.5 0.25))
(check (list (quotient -7 2) (remainder -7 2) (modulo -7 2) (modulo 7 -2) (modulo 7 -1)) (-3 -1 1 -1 0))
(check (list (< 1 2 3) (< 1 3 2) (>= 2 2.0) (= 1 2) (eqv? 1 1.0) (eq? 70000 70000)) (#t #f #t #f #f #t))
(check (list (expt 3 5) (expt 2 -1) (exact (round 2.5)) (sqrt 2.25) (max 1 3 2) (gcd 12 18)) (243 0.5 2 1.5 3 6))
(check (list (string->number "-12") (string->number "1e2") (string->number "x")) (-12 100.0 #f))

;; Closures and scope
(define (make-counter) (let ((n 0)) (lambda () (set! n (+ n 1)) n)))
(check (let ((a (make-counter)) (b (make-counter))) (a) (a) (list (a) (b))) (3 1))
(check (map (lambda (f) (f)) (do ((i 0 (+ i 1)) (fs '() (cons (lambda () i) fs))) ((= i 3) fs))) (2 1 0))
(check ((((lambda (a) (lambda (b) (lambda (c) (list a b c)))) 1) 2) 3) (1 2 3))
(check (let ((x 1)) (list (let ((x 2) (y x)) y) (let* ((x 2) (y x)) y))) (1 2))
(check (list ((lambda all all)) ((lambda (a . rest) rest) 1 2 3) (apply + 1 2 '(3 4))) (() (2 3) 10))
(check (let () (define (f) (g)) (define (g) x) (define x 4) (f)) 4)
(check (let () (define (f) f) (define g f) (set! f 5) (g)) 5)

;; Tail calls, which the test runs in a small stack
(define (ping n) (cond ((= n 0) 'ping) (else (and #t (or #f (when #t (pong (- n 1))))))))
(define (pong n) (case n ((0) 'pong) (else (apply ping (list (- n 1))))))
(check (ping 20001) pong)

;; Macros, and the library's names beside a program's own
(define-syntax swap! (syntax-rules () ((_ a b) (let ((old a)) (set! a b) (set! b old)))))
(check (let ((old 1) (new 2)) (swap! old new) (list old new)) (2 1))
(check (let ((value 5) (if list)) (or #f value)) 5)
(define-syntax rows (syntax-rules () ((_ (head cell ...) ...) '((head ...) (cell ... end) ...))))
(check (rows (a 1 2) (b)) ((a b) (1 2 end) (end)))
(check `(1 ,(+ 1 1) ,@(list 3 4) . 5) (1 2 3 4 . 5))
(check (cond ((assv 2 '((1 . a) (2 . b))) => cdr)) b)
(define (reverse items) 'mine)
(check (list (reverse '(1)) (map - '(1 2)) (map + '(1 2) '(10 20 30))) (mine (-1 -2) (11 22)))

;; Data
(check (sort '((2 . a) (1 . b) (2 . c) (0 . d)) (lambda (a b) (< (car a) (car b)))) ((0 . d) (1 . b) (2 . a) (2 . c)))
(check (list (append '(1) '() '(2) 3) (filter odd? (iota 4 1)) (list? '(1 . 2))) ((1 2 . 3) (1 3) #f))
(check (let ((v (make-vector 2 0))) (vector-set! v 1 'x) (vector-map list v)) #((0) (x)))
(check (list (string-append "ab" "" "c") (substring "hello" 1 3) (string->list "a ")) ("abc" "el" (#\a #\space)))
(check (list (eq? (string->symbol "ab") 'ab) (string<? "ab" "abc") (number->string 1.0)) (#t #t "1.0"))
(define-record-type point (make-point y x) point? (x point-x set-point-x!) (y point-y))
(check (let ((p (make-point 1 2))) (set-point-x! p 7) (list (point-x p) (point-y p) (point? p) (point? 1))) (7 1 #t #f))

(define table (make-hash-table))
(for-each (lambda (i) (hash-table-set! table (list "k" (remainder i 50)) i)) (iota 100))
(hash-table-delete! table '("k" 0))
(hash-table-set! table #f 'false)
(check (list (hash-table-count table) (hash-table-ref table '("k" 7)) (hash-table-ref table #f)) (50 57 false))
(check (list (hash-table-contains? table '("k" 0)) (length (hash-table->alist table))) (#f 50))

;; Threads
(define lock (make-mutex))
(define total 0)
(define (add-up) (do ((i 0 (+ i 1))) ((= i 200) i) (with-mutex lock (lambda () (set! total (+ total 1))))))
(check (let ((rounds (map join (list (spawn add-up) (spawn add-up) (spawn add-up))))) (cons total rounds)) (600 200 200 200))

(write (list "a\n\"" #\a 0.1 'b (make-point 1 2)))
(print " done")
